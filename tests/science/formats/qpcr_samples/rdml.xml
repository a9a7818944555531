<rdml xmlns="http://www.rdml.org" version="1.2">
<dye id="FAM"/>
<sample id="S1"><type>unkn</type></sample>
<sample id="S2"><type>unkn</type></sample>
<experiment id="Simulated"><run id="Plate 1_FAM">
<pcrFormat><rows>8</rows><columns>12</columns></pcrFormat>
<react id="1"><sample id="S1"/><data><tar id="miR-16"/><cq>21.125</cq><adp><cyc>1</cyc><fluor>0.5</fluor></adp></data></react>
<react id="2"><sample id="S1"/><data><tar id="miR-451a"/><cq>18.5</cq><adp><cyc>1</cyc><fluor>0.5</fluor></adp></data></react>
<react id="13"><sample id="S2"/><data><tar id="miR-16"/><cq>22.75</cq><adp><cyc>1</cyc><fluor>0.5</fluor></adp></data></react>
<react id="14"><sample id="S2"/><data><tar id="miR-451a"/><adp><cyc>1</cyc><fluor>0.5</fluor></adp></data></react>
</run></experiment>
</rdml>
